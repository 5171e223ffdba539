"""The exported module as a whole."""

from itertools import groupby

from evofeat.export.code.python.features import Features
from evofeat.export.code.python.links import interface
from evofeat.export.code.python.scorers import scorer_source
from evofeat.export.code.python.source import helpers, helpers_for, lines, literal, prefixed
from evofeat.export.names import origin
from evofeat.model.model import Model

_DOCSTRING = '''"""A model that needs only Python's standard library. {origin}.

{usage}
A row is a dict that holds each of COLUMNS. None or NaN stands for a missing value.
{notice}"""'''


def to_python(model: Model) -> str:
    features = Features(model)
    usage, constants, entry_points = interface(model)
    exposure = [model.scale.exposure] if model.scale.exposure else []
    names = [model.schema.names[column] for column in model.needed_columns()]
    constants["COLUMNS"] = list(dict.fromkeys(names + exposure))
    if levels := features.levels():
        constants["LEVELS"] = levels
    blocks = [*entry_points, features.source(), *scorer_source(model, features)]
    needed = helpers_for("\n".join(blocks))
    if not model.scorer.is_protected:
        needed = ["NO_RESULT = None" if text == helpers()["NO_RESULT"] else text for text in needed]
    imports = [text for text in needed if text.startswith("import ")]
    notice = model.scorer.notice and f"\n{model.scorer.notice}\n"
    assignments = [prefixed(f"{name} = ", literal(value)) for name, value in constants.items()]
    head = [
        _DOCSTRING.format(origin=origin(), usage=usage, notice=notice),
        "\n".join(imports),
        "\n".join(line for assignment in assignments for line in lines(assignment)),
    ]
    definitions = _spaced([text for text in needed if text not in imports])
    return "\n\n\n".join(["\n\n".join(filter(None, head)), *blocks, *definitions]) + "\n"


def _spaced(helpers: list[str]) -> list[str]:
    """A block for each function, and one for the run of one-line operations."""
    blocks: list[str] = []
    for is_function, run in groupby(helpers, lambda text: text.startswith("def ")):
        texts = list(run)
        blocks += texts if is_function else ["\n".join(texts)]
    return blocks
