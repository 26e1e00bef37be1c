"""Looking after a project folder: making it, its status, its lock, its DVC files, handoffs and withdrawn consent."""

from padflow.core.environment import prepare_environment

prepare_environment()
