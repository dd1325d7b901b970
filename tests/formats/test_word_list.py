import pytest

from rulefuse.data.example import Entry
from rulefuse.errors import InvalidInput
from rulefuse.formats.word_list import read_word_list

CITIES = [Entry("New York", ("nyc", "big apple")), Entry("Köln")]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "New York,nyc,big apple\nKöln\n"),
        ("a.csv", "city,synonym\nNew York,nyc\nNew York,big apple\nKöln,\n"),
        ("a.csv", "Our cities\nID;Value;Synonyms;Country\n1;New York;nyc, big apple;US\n2;Köln;;DE\n"),
        ("a.csv", "synonym,city\nnyc,New York\nbig apple,New York\n,Köln\n"),
        ("a.tsv", "New York\tnyc\tbig apple\r\nKöln\r\n"),
        ("a.txt", "New York | nyc | big apple\n\nKöln\n"),
    ],
)
def test_a_list_reads_the_same_however_it_is_kept(name, text):
    assert read_word_list(text.encode("utf-16"), name).entries == CITIES


def test_a_comma_in_a_text_file_is_part_of_the_entry():
    assert read_word_list(b"Washington, D.C.\n", "a.txt").entries == [Entry("Washington, D.C.")]


def test_the_caller_settles_the_header():
    assert read_word_list(b"town\nOslo\n", "a.csv", header=True).header == ["town"]
    assert read_word_list(b"name\nage\n", "a.csv", header=False).entries == [Entry("name"), Entry("age")]
    with pytest.raises(InvalidInput, match="no entries"):
        read_word_list(b"city,synonym\n", "a.csv")
