"""What is particular to ID3, C4.5 and CART; pruning; evaluation."""
