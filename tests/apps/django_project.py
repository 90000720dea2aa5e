"""Stock Django admin as one script: `python django_project.py DATABASE USERS_JSON [GROUP...]`.

It prints its port, and serves until its standard input closes, so it cannot outlive its owner. It imports only Django,
3.2 or later, so that any interpreter which has one can run it.
"""

import json
import sys
import threading

from django.apps import apps
from django.conf import settings
from django.contrib import admin
from django.contrib.auth import get_user_model
from django.contrib.staticfiles.views import serve
from django.core.management import call_command
from django.core.servers.basehttp import ThreadedWSGIServer, WSGIRequestHandler
from django.core.wsgi import get_wsgi_application
from django.urls import path
from django.views.decorators.cache import cache_control

urlpatterns = []


class Handler(WSGIRequestHandler):
    disable_nagle_algorithm = True  # or each reply on a kept connection waits 40 ms for an acknowledgement

    def log_message(self, *_):
        pass


def configure(database):
    settings.configure(
        SECRET_KEY="for tests only",
        ALLOWED_HOSTS=["127.0.0.1"],
        ROOT_URLCONF=__name__,
        STATIC_URL="/static/",
        USE_TZ=True,
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": database}},
        PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
        INSTALLED_APPS=[
            f"django.contrib.{app}" for app in ("admin", "auth", "contenttypes", "sessions", "messages", "staticfiles")
        ],
        MIDDLEWARE=[
            "django.middleware.security.SecurityMiddleware",
            "django.contrib.sessions.middleware.SessionMiddleware",
            "django.middleware.common.CommonMiddleware",
            "django.middleware.csrf.CsrfViewMiddleware",
            "django.contrib.auth.middleware.AuthenticationMiddleware",
            "django.contrib.messages.middleware.MessageMiddleware",
            "django.middleware.clickjacking.XFrameOptionsMiddleware",
        ],
        TEMPLATES=[
            {
                "BACKEND": "django.template.backends.django.DjangoTemplates",
                "APP_DIRS": True,
                "OPTIONS": {
                    "context_processors": [
                        "django.template.context_processors.request",
                        "django.contrib.auth.context_processors.auth",
                        "django.contrib.messages.context_processors.messages",
                    ]
                },
            }
        ],
    )


def main(database, users, *groups):
    configure(database)
    application = get_wsgi_application()
    # A deployment lets browsers keep its static files.
    static = cache_control(public=True, max_age=86400)(serve)
    urlpatterns.extend([path("admin/", admin.site.urls), path("static/<path:path>", static, {"insecure": True})])
    call_command("migrate", verbosity=0)
    for user in json.loads(users):
        get_user_model().objects.create_user(**user)
    for name in groups:
        apps.get_model("auth.Group").objects.create(name=name)
    server = ThreadedWSGIServer(("127.0.0.1", 0), Handler)
    server.set_app(application)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(server.server_port, flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    main(*sys.argv[1:])
