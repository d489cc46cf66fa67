"""The window, and the PDF writer: all the code that uses Qt."""
