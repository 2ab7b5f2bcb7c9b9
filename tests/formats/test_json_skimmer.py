import json

from hypothesis import given
from hypothesis import strategies as st

from leafwise.formats.documents import parse

TEXT = st.text('a"\\/[{,: é', max_size=4)
VALUES = st.recursive(
    st.none() | st.integers() | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
)


def pointers(value, pointer=()):
    yield pointer
    yield (*pointer, "absent")
    for key, item in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield from pointers(item, (*pointer, key))


@given(VALUES, st.sampled_from([None, 1]))
def test_a_comment_moves_positions_only_by_its_line(value, indent):
    """Strict JSON is skimmed and the rest is outlined, and the two must agree."""
    text = json.dumps(value, indent=indent)
    strict, commented = parse("a.json", f"\n{text}").place, parse("a.json", f"// note\n{text}").place
    for pointer in pointers(value):
        assert strict.child(*pointer).position == commented.child(*pointer).position
        assert strict.child(*pointer).key.position == commented.child(*pointer).key.position
