_target_: textward.datamodules.TextDataModule
name: hub
source: hub
manual: Name the data set, as in data.hub_id=OWNER/NAME.
