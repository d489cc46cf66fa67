"""Reports as plain data (`document`), what goes into each, and the CSV and XLSX writers."""
