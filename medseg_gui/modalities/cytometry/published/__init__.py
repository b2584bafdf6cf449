"""The classifiers of Rota et al. 2016."""
