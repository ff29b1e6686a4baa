import pytest

from handraise import Invalid
from handraise.cli.files import numbered_rows


@pytest.mark.parametrize(
    ("saved", "line"),
    [
        ('query,team\n"Où, please?",a\n', 2),
        ("\ufeffQuery;Team\r\nOù, please?;a\r\n;\r\n", 2),
        ("Exported on Monday\n\nquery\tteam\nOù, please?\ta\nquery\tteam\n", 4),
        ('```csv\r\nquery,team\r\n"Où, please?",a\r\n```\r\n', 3),
        ('```\n{"query": "Où, please?"}\n```', 2),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, saved, line):
    (tmp_path / "questions.csv").write_bytes(saved.encode())

    rows = numbered_rows(tmp_path / "questions.csv", "query")

    assert [(number, row["query"]) for number, row in rows] == [(line, "Où, please?")]


def test_a_comma_that_splits_a_question_is_refused_with_its_line(tmp_path):
    (tmp_path / "questions.csv").write_text("query\nHello\nWhere, please?\n")

    with pytest.raises(Invalid, match="line 3 has more cells"):
        numbered_rows(tmp_path / "questions.csv", "query")
