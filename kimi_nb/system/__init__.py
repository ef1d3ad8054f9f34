"""What belongs to the process: files, threads and secrets."""
