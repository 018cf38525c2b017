"""Files on servers, through fsspec."""
