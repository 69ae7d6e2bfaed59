"""The file formats. Each becomes a `Source`: named columns, a chunk of rows at a time."""
