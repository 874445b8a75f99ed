"""What every other folder may use: progress and messages, paths, threads, files and locks."""
