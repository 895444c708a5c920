"""Stage 3: rulers, squares, dots, cards and the field sheet, which give a scale."""
