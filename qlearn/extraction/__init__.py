"""From weighted facts to rules: what is sent to Prolog, and with which options."""
