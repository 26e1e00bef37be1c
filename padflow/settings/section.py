"""The base of every part of `params.yaml`."""

from typing import Any

from pydantic import BaseModel, ConfigDict, model_validator

from padflow.core.errors import suggest


class Section(BaseModel):
    """Immutable, and refuses an unknown key with the nearest right one.

    A field's docstring becomes its comment in a new project's `params.yaml`.
    """

    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        if given is None:  # a heading with nothing under it
            return {}
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f'unknown key "{key}". {suggest(str(key), cls.model_fields)}')
        return given

    def recipe(self) -> dict[str, Any]:
        """These settings as JSON values, for a key."""
        return self.model_dump(mode="json")
