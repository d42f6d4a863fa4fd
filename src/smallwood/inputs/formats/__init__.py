"""One module for each family of file formats, each with `read(path, file, name, columns) -> Raw`."""
