"""The same table, as other people and programs would save it."""

import csv
import io
import re

import openpyxl

NUMBER = re.compile(r"-?\d+(\.\d+)?")


def cells_of(path):
    return list(csv.reader(io.StringIO(path.read_text(encoding="utf-8"))))


def _text(change=lambda rows: rows, encoding="utf-8", **dialect):
    def save(rows, folder):
        with (folder / "saved.csv").open("w", newline="", encoding=encoding) as stream:
            csv.writer(stream, **dialect).writerows(change(rows))
        return folder / "saved.csv"

    return save


def _commas(rows):
    return [[cell.replace(".", ",") if NUMBER.fullmatch(cell) else cell for cell in row] for row in rows]


def _excel(rows, folder):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Data")
    for row in rows:
        sheet.append([float(cell) if NUMBER.fullmatch(cell) else cell for cell in row])
    book.save(folder / "saved.xlsx")
    return folder / "saved.xlsx"


SAVINGS = {
    "semicolons and decimal commas": _text(_commas, "cp1252", delimiter=";"),
    "quoted decimal commas": _text(_commas, "utf-8-sig", quoting=csv.QUOTE_ALL),
    "tabs in UTF-16": _text(encoding="utf-16", delimiter="\t"),
    "title and foot": _text(lambda rows: [["Clinic export"], [], *rows, [], ["Printed on Monday"]]),
    "empty rows and columns": _text(lambda rows: [["", *row, ""] for full in rows for row in (full, [])]),
    "padded cells": _text(lambda rows: [[f" {cell} " for cell in row] for row in rows]),
    "Excel": _excel,
}
