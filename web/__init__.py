"""The explorer: a front end in the browser, which calls the class Synsight and nothing below it."""
