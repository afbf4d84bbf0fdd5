"""What a knowledge base is made of, and the questions that it puts to Prolog."""
