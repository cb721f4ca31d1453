"""What the console asks of the wall. It changes nothing but files, which the wall then notices."""
