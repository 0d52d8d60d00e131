//! The options of the sampling engine.
