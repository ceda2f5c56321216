import csv

import pytest

from mssa_kit.cli import main

GRADES = """student,exercise,score,max_score,status,id,note
doejane,ex,7.5,10,ok,12,
Jo Roe,ex,,10,unreadable,13,
Nobody,ex,3,10,ok,99,
"""
CANVAS = [
    ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "ex (501)", "Current Score"],
    ["    Points Possible", "", "", "", "", "20.00", "(read only)"],
    ["Doe, Jane", "12", "s1", "jd", "A", "", "0"],
    ["Roe, Jo", "13", "s2", "jr", "A", "4", "0"],
]


def merged(folder, rows, grades=GRADES, separator=",", start=""):
    (folder / "grades.csv").write_text(grades, "utf-8")
    with open(folder / "book.csv", "w", encoding="utf-8", newline="") as file:
        file.write(start)
        csv.writer(file, delimiter=separator).writerows(rows)
    assert (
        main(
            [
                "gradebook",
                *(str(folder / n) for n in ("grades.csv", "book.csv")),
                "--out",
                str(folder / "o.csv"),
            ]
        )
        == 0
    )
    with open(folder / "o.csv", encoding="utf-8", newline="") as file:
        return list(csv.reader(file, delimiter=separator))


@pytest.mark.parametrize(("separator", "start"), [(",", ""), (";", "\ufeff"), ("\t", "Autumn term\r\n\r\n")])
def test_canvas_scores_are_scaled_and_an_empty_one_changes_nothing(tmp_path, capsys, separator, start):
    expected = [list(row) for row in CANVAS]
    expected[2][5] = "15"
    assert merged(tmp_path, CANVAS, separator=separator, start=start) == expected
    assert "Left out Nobody" in capsys.readouterr().out


def test_a_new_canvas_column_gets_its_points(tmp_path):
    assert [row[-1] for row in merged(tmp_path, CANVAS, GRADES.replace(",ex,", ",new,"))] == [
        "new",
        "10",
        "7.5",
        "",
    ]


def test_moodles_worksheet(tmp_path):
    rows = [["Identifier", "Full name", "Grade", "Maximum Grade"], ["Participant 12", "=Jane", "", "100,00"]]
    assert merged(tmp_path, rows)[1] == ["Participant 12", "'=Jane", "75", "100,00"]


def test_moodles_export_is_matched_by_name_unless_that_is_ambiguous(tmp_path, capsys):
    rows = [
        ["First name", "Last name", "Assignment: ex (Real)"],
        ["Jane", "Doe", "-"],
        *[["No", "Body", "-"]] * 2,
    ]
    assert [row[2] for row in merged(tmp_path, rows)[1:]] == ["7.5", "-", "-"]
    assert "not unique" in capsys.readouterr().out


def test_files_that_have_been_through_a_spreadsheet(tmp_path):
    grades = GRADES.replace(",12,", ",12.0,").replace("7.5", "7.5E+00") + "Total,,10.5,30,,,\n"
    assert merged(tmp_path, [row[::-1] for row in CANVAS], grades)[2] == [
        "0",
        "15",
        "A",
        "jd",
        "s1",
        "12",
        "Doe, Jane",
    ]
