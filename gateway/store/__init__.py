"""Everything that must outlive the process. Each module holds the queries of its tables."""
