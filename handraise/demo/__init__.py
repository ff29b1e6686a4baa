"""The agent and the questions of `handraise demo`. A model wrote the questions and their labels."""
