"""Tables of decisions: reading them, extracting rules from them, scoring rules on them."""
