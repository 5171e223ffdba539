"""Which lines of a text file or a sheet are the header, the rows, or neither."""
