"""Writes the workbooks that hold clean.csv in other ways.

Needs Debian's python3-xlwt, python3-xlsxwriter and gnumeric.
"""

import csv
import datetime
import subprocess

import xlsxwriter
import xlwt

with open("clean.csv", encoding="utf-8") as file:
    header, *samples = csv.reader(file)
samples = [[row[0], *map(float, row[1:])] for row in samples]

book = xlwt.Workbook()
book.add_sheet("Notes").write(0, 0, "Invented values")
sheet = book.add_sheet("Counts")
sheet.write_merge(0, 0, 0, 9, "Mock Mere, core 1")
for row, cells in enumerate([header, *samples]):
    for column, cell in enumerate(cells):
        sheet.write(row + 2, column, cell)
sheet = book.add_sheet("Uncalculated")
for row, cells in enumerate([header, *samples]):
    for column, cell in enumerate(cells):
        sheet.write(row, column, xlwt.Formula("60+4") if (row, column) == (1, 2) else cell)
sheet.visibility = 1
book.save("excel_97.xls")

book = xlsxwriter.Workbook("excel_sheets.xlsx")
book.set_properties({"created": datetime.datetime(2020, 1, 1)})
# From column B, with names merged over two rows, groups above the taxa, and a name partly in italics.
sheet = book.add_worksheet("Merged")
sheet.merge_range("B2:B3", "sample")
sheet.merge_range("C2:C3", "depth")
sheet.merge_range("D2:H2", "Trees")
sheet.merge_range("I2:K2", "Herbs")
sheet.write_row("D3", header[2:])
sheet.write_rich_string("F3", book.add_format({"italic": True}), "Quercus", " deciduous")
for row, cells in enumerate(samples):
    sheet.write_row(row + 3, 1, cells)
sheet.write_formula("D4", "=60+4", None, 64)
sheet = book.add_worksheet("Turned")
for column, cells in enumerate([header, *samples]):
    sheet.write_column(0, column, cells)
sheet = book.add_worksheet("Uncalculated")
for row, cells in enumerate([header, *samples]):
    sheet.write_row(row, 0, cells)
sheet.write_formula("C2", "=60+4", None, "")
sheet.hide()
book.close()

# Dates in a built-in format and in the workbook's own, beside counts in a format that only seems to have a day.
book = xlsxwriter.Workbook("excel_dates.xlsx", {"date_1904": True})
book.set_properties({"created": datetime.datetime(2020, 1, 1)})
built_in, own, count = (book.add_format({"num_format": code}) for code in (14, "d mmm yy", '[Red]0" dry"'))
for name in "Column", "Slip":
    sheet = book.add_worksheet(name)
    sheet.write_row(0, 0, [*header, "Counted"])
    for row, cells in enumerate(samples, 1):
        sheet.write_row(row, 0, cells, count)
        sheet.write_datetime(row, len(header), datetime.date(2019, 5, 1 + row % 3), built_in)
sheet.write_datetime("C2", datetime.date(2019, 2, 1), own)
book.close()

# Every kind of cell, to be saved in the binary forms too. The long remarks run over the end of a record.
book = xlsxwriter.Workbook("excel_kinds.xlsx")
book.set_properties({"created": datetime.datetime(2020, 1, 1)})
sheet = book.add_worksheet("Kinds")
sheet.write_row(0, 0, [*header, "Checked", "Site", "Counted", "Remark", "Temperature"])
for row, cells in enumerate(samples, 1):
    sheet.write_row(row, 0, [*cells, row % 3 == 0])
    sheet.write_datetime(row, 12, datetime.date(2019, 5, row), book.add_format({"num_format": "d mmm yy"}))
    sheet.write(row, 14, [-3, 0.07, -1.25, 1e-9, 2**29, -(2**29), 1 / 3, 12345.67][row - 1])
sheet.merge_range("L2:L9", "Müller’s Mere")
sheet.write_formula("C2", "=60+4", None, 64)
sheet.write_formula("K2", "=1>0", None, True)
sheet.write_formula("N2", '="a"&"b"', None, "ab")
sheet.write_formula("N3", "=1/0", None, "#DIV/0!")
sheet.write_formula("N4", "=NA()", None, "#N/A")
sheet.write("N5", "é" * 5000)
sheet.write("N6", "€" * 5000)
sheet.write_rich_string("N7", book.add_format({"italic": True}), "Pinus", " stomata")
book.close()
for exporter, name in ("excel_biff8", "excel_kinds_97.xls"), ("excel_biff7", "excel_kinds_95.xls"):
    subprocess.run(["ssconvert", "-T", f"Gnumeric_Excel:{exporter}", "excel_kinds.xlsx", name], check=True)
