"""Side-by-side benchmarks. Run them from the project's folder: python -m benchmarks [NAME...]"""
