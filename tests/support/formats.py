"""Reading small bot files, and asking what their rules then do."""

import io
import zipfile
from pathlib import Path

from rulefuse.entities.merge import captured
from rulefuse.formats.read import read_bot
from rulefuse.patterns import Source, WordList, compile_rules
from rulefuse.text.tokenizer import tokenize

FILES = Path(__file__).parents[1] / "formats" / "files"


def fixture(name):
    return read_bot((FILES / name).read_bytes(), name)


def read(text, name="upload", **options):
    return read_bot(text.encode(), name, **options)


def pairs(bot):
    return [(example.text, example.intent) for example in bot.examples]


def marked(bot):
    return [(mark.name, e.text[mark.start : mark.end]) for e in bot.examples for mark in e.entities]


def report(bot):
    return "\n".join(f"{skipped.place}: {skipped.reason}" for skipped in bot.skipped)


def compiled(bot):
    lists = {name: WordList.build(entries, "en") for name, entries in bot.lists.items()}
    return compile_rules(Source().replace(bot.rules), lists, "en")


def entities(bot, text, intent=None):
    rules = compiled(bot)
    return {
        (entity.name, entity.value) for entity in captured(text, rules.scan(tokenize(text), text), intent)
    }


def matches(bot, text):
    found = compiled(bot).scan(tokenize(text), text).matches
    return [(match.rule.intent, match.rule.mode) for match in found if match.rule.intent]


def zipped(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method, compresslevel=1) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()
