"""Android phones, through adbutils and uiautomator2."""
