"""Why a dataset is, or is not, in Dataplex."""
