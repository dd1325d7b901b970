"""A database as an earlier release left it."""

import json

from alembic import command, config
from sqlalchemy import text

from rulefuse.shipped import shipped


def migrate_to(session, revision):
    settings = config.Config(attributes={"connection": session.connection()})
    settings.set_main_option("script_location", str(shipped("migrations")))
    command.upgrade(settings, revision)


def add_project(session, name, settings):
    statement = text(
        "INSERT INTO projects (name, settings, version, revision, data_version, edited_at, train_asked_at, "
        "created_at) VALUES (:name, :settings, 0, 0, 0, 0, 0, 0)"
    )
    session.execute(statement, {"name": name, "settings": json.dumps(settings)})
