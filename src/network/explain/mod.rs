//! Routes and cuts.
