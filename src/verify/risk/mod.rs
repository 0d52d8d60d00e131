//! Risks of one message.
