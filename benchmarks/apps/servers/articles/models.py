"""The content types of Wagtail's own tutorial, which every site must bring."""

from django.db import models
from wagtail.fields import RichTextField
from wagtail.models import Page
from wagtail.snippets.models import register_snippet


class HomePage(Page):
    parent_page_types = ("wagtailcore.Page",)


class Article(Page):
    intro = models.CharField(max_length=250, blank=True)
    body = RichTextField(blank=True)
    content_panels = (*Page.content_panels, "intro", "body")


@register_snippet
class Author(models.Model):
    name = models.CharField(max_length=255)

    def __str__(self) -> str:
        return self.name
