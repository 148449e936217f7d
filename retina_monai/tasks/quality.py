"""How well a photograph shows the retina."""

from retina_monai.tasks.task import Task


class Quality(Task):
    name = "quality"
    classes = ("gradable", "clear")
