"""The classical policies, predictions, classes and several servers."""
