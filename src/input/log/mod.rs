//! Logs: JSON Lines and CSV.
