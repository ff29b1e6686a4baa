"""What may happen to a request, each as one transaction. The API and the activities both go through here."""
