"""Block DCT, L1 matching, the baselines and the Recognizer."""
