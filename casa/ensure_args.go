package casa

// RecordArgs is the arguments of any create tool whose records can be updated.
type RecordArgs interface {
	CreateInventoryItemArgs | CreateServiceArgs | CreateContactArgs | CreateNoteArgs | CreateExpenseArgs |
		CreateMortgageArgs | CreateWarrantyArgs | CreateTaskArgs | CreateCalendarEventArgs | CreateFloorArgs |
		CreateRoomArgs | CreateMaintenancePlanArgs | CreateInsurancePolicyArgs | CreateFolderArgs
}
