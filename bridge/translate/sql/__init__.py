"""What a job's SQL says about its lineage."""
