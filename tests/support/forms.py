"""Reads the console's pages and uses its forms through Flask's test client."""

import html
import re


def text_of(response):
    assert response.mimetype == "text/html"
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", response.text)).split())


def listed(response):
    return [int(number) for number in re.findall(r">#(\d+)</a>", response.text)]


def hidden_fields(response):
    found = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', response.text)
    return {name: html.unescape(value) for name, value in found}


def csrf_token(client, path="/sign-in", **options):
    return re.search(r'name="csrf_token" value="(\w+)"', client.get(path, **options).text)[1]


def sign_in(client, token, **fields):
    return client.post("/sign-in", data={"token": token, "csrf_token": csrf_token(client), **fields})


def submit(client, path, fields=None, **options):
    """As from the overview, which always has a form for an operator."""
    token = csrf_token(client, "/", **options)
    return client.post(path, data={"csrf_token": token, **(fields or {})}, **options)
