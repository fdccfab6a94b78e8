//! What the analysis says of a call, beside what the real programs do.
