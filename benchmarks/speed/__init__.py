"""How fast the running service is: python -m benchmarks.speed DATA"""
