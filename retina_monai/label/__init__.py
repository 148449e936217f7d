"""The MONAI Label app. It runs in the environment that ``make label-server`` builds."""
