from padflow.models import Model
from padflow.settings import Settings


def create(settings: Settings, option: str) -> Model:
    return Model("crops")
