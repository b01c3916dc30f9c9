"""Writes the workbooks that hold clean.csv in other ways. Needs Debian's python3-xlwt and python3-xlsxwriter."""

import csv
import datetime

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
