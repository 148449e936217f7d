"""Write the files that make a folder of weights a standard MONAI bundle."""
