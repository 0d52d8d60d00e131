//! Random runs and confidence intervals.
