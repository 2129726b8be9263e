"""Files -> typed columns.

source opens the file; delimited and workbook cut it into text cells; header and data_rows find the names and the data;
column_types reads each column with numerals, dates and labels.
"""
