"""CSV, Parquet and text tables, as people and spreadsheets save them."""
